// WER against copying, for each benchmark.
const PLOT = { width: 420, height: 290, left: 46, right: 410, top: 10, bottom: 252 };
const MOST_INTERVALS = 12; // points; among more, only the accused have theirs drawn
const LEAST_RANGE = 0.1; // of the rates, or differences too small to matter would fill the plot
const LONGEST_LABEL = 30;
const LABEL_HEIGHT = 12;

// Round ticks over the values, and the place of a value between `from` and `to`.
function axis(values, from, to, logarithmic = false) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.06 * (high - low) || 0.005;
  [low, high] = logarithmic ? [low / 1.15, high * 1.15] : [Math.max(0, low - margin), high + margin];
  const scaled = logarithmic ? Math.log : (value) => value;
  const rounds = [-4, -3, -2, -1, 0, 1, 2].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
  const step = rounds.find((each) => (high - low) / each <= 6) ?? high;
  const ticks = logarithmic ? rounds : Array.from({ length: 8 }, (_, index) => (Math.ceil(low / step) + index) * step);
  return {
    ticks: ticks.filter((tick) => low <= tick && tick <= high),
    at: (value) => from + ((to - from) * (scaled(Math.min(high, Math.max(low, value))) - scaled(low))) / (scaled(high) - scaled(low)),
  };
}

function shortened(name) {
  const [short, half] = [name.length > LONGEST_LABEL ? name.split("/").at(-1) : name, LONGEST_LABEL / 2];
  return short.length > LONGEST_LABEL ? `${short.slice(0, half)}…${short.slice(1 - half)}` : short;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "10.5px system-ui, sans-serif";

// Each label takes the nearest place that is free of points and other labels. One that finds none is left out.
function placeLabels(dots) {
  const taken = dots.map(({ x, y }) => ({ x: x - 4, y: y - 4, width: 8, height: 8 }));
  const touches = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const fits = (box) => box.x > PLOT.left && box.x + box.width < PLOT.width && box.y > 0 && box.y + box.height < PLOT.bottom;
  for (const dot of dots) {
    const text = shortened(dot.model.name);
    const width = ruler.measureText(text).width + 2;
    // In a crowd, only a label right beside its point can be told from its neighbours'.
    const rises = dot.accused || dots.length <= MOST_INTERVALS ? [0, -8, 8, 16, -18, -30, 30] : [0];
    const boxes = rises.flatMap((rise) => [dot.x + 7, dot.x - 7 - width].map((x) => ({ x, y: dot.y + rise - LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT + 1, rise, text })));
    // The line from the point to its label should cross no other label either, but an accused model needs its name.
    const leader = (box) => ({ x: Math.min(dot.x, box.x + box.width), y: dot.y + Math.min(0, box.rise), width: 7, height: Math.abs(box.rise) });
    const isFree = (box) => !taken.some((other) => touches(box, other) || (other.text && touches(leader(box), other)));
    const hasRoom = (box) => !taken.some((other) => touches(box, other));
    dot.label = boxes.find((box) => fits(box) && isFree(box)) ?? (dot.accused && boxes.find((box) => fits(box) && hasRoom(box)));
    if (dot.label) taken.push(dot.label, ...(dot.label.rise ? [leader(dot.label)] : []));
  }
}

function drawDot({ model, result, rate, accused, x, y, label }, across, up, withInterval) {
  const colour = accused ? model.verdict : "";
  return [
    withInterval && rate.ci && svg("line", { class: `interval ${colour}`, x1: x, x2: x, y1: up.at(rate.ci[0]), y2: up.at(rate.ci[1]) }),
    withInterval && result.ci && svg("line", { class: `interval ${colour}`, x1: across.at(result.ci[0]), x2: across.at(result.ci[1]), y1: y, y2: y }),
    label && label.rise !== 0 && svg("line", { class: "leader", x1: x, y1: y, x2: label.x > x ? label.x : label.x + label.width, y2: y + label.rise }),
    svg("a", { href: hashOf({ model: model.name }) },
      svg("title", {}, `${model.name}: WER ${percent(result.wer, 2)}, repeats ${percent(rate.rate)} (${rate.counts})`),
      accused ? svg("path", { class: `point ${colour}`, d: `M${x} ${y - 5.5}l5.5 5.5-5.5 5.5-5.5-5.5z` }) : svg("circle", { class: "point", cx: x, cy: y, r: 3.5 }),
      label && svg("text", { class: "label", x: label.x + 1, y: label.y + 10 }, label.text)),
  ];
}

function plot(benchmark) {
  const dots = data.models.map((model) => ({
    model,
    result: model.benchmarks[benchmark],
    rate: model.rates.find((each) => each.probe === "disagreement" && each.benchmark === benchmark && each.condition === "benchmark"),
    accused: accusedOn(model, benchmark),
  })).filter(({ result, rate }) => known(result?.wer) && !result.partial && rate);
  if (!dots.length) return null;
  dots.sort((a, b) => b.accused - a.accused || b.rate.rate - a.rate.rate || b.result.wer - a.result.wer);
  const hasInterval = (dot) => dot.accused || dots.length <= MOST_INTERVALS;
  const wers = dots.map((dot) => dot.result.wer);
  // One poor model would otherwise press all the others against the left edge.
  const logarithmic = Math.min(...wers) > 0 && Math.max(...wers) > 5 * Math.min(...wers);
  const ends = dots.filter(hasInterval).flatMap((dot) => dot.result.ci ?? []).filter((end) => end < 2 * Math.max(...wers));
  const across = axis(logarithmic ? wers : [...wers, ...ends], PLOT.left, PLOT.right, logarithmic);
  const up = axis([0, LEAST_RANGE, ...dots.flatMap((dot) => (hasInterval(dot) && dot.rate.ci) || [dot.rate.rate])], PLOT.bottom - 2 * LABEL_HEIGHT, PLOT.top); // with room for names below the lowest points
  for (const dot of dots) Object.assign(dot, { x: across.at(dot.result.wer), y: up.at(dot.rate.rate) });
  placeLabels(dots);
  // Among few points, all names usually fit once those that were left out choose first.
  for (let tries = 0; tries < 4 && dots.length <= MOST_INTERVALS && dots.some((dot) => !dot.label); tries += 1) {
    placeLabels(dots.sort((a, b) => b.accused - a.accused || Boolean(a.label) - Boolean(b.label)));
  }
  const tick = (value) => `${Number(points(value))}%`;
  const unlabelled = dots.filter((dot) => !dot.label).length;
  const remarks = [dots.some((dot) => dot.rate.unconfirmed) && "The corrections are unconfirmed.", unlabelled > 0 && `No room for ${count(unlabelled, "name")}: choose a point to open its model.`];
  return el("div", { class: "card" }, el("h3", {}, benchmark),
    svg("svg", { class: "plot", viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "group", "aria-label": `WER against copying on ${benchmark}. The values are under Rates.` },
      up.ticks.map((value) => [
        svg("line", { class: "rule", x1: PLOT.left, x2: PLOT.right, y1: up.at(value), y2: up.at(value) }),
        svg("text", { x: PLOT.left - 4, y: up.at(value) + 4, "text-anchor": "end" }, tick(value))]),
      across.ticks.map((value) => [
        svg("line", { class: "rule", x1: across.at(value), x2: across.at(value), y1: PLOT.top, y2: PLOT.bottom }),
        svg("text", { x: across.at(value), y: PLOT.bottom + 15, "text-anchor": "middle" }, tick(value))]),
      svg("text", { x: (PLOT.left + PLOT.right) / 2, y: PLOT.height - 5, "text-anchor": "middle" }, `WER${dots.some((dot) => dot.result.sample_of) ? " of a sample" : ""}${logarithmic ? " (logarithmic scale)" : ""}`),
      svg("text", { transform: `translate(9 ${(PLOT.top + PLOT.bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, "Reference errors repeated"),
      dots.toReversed().map((dot) => drawDot(dot, across, up, hasInterval(dot)))),
    el("p", { class: "soft small" }, remarks.filter(Boolean).join(" ")));
}

function plotSection() {
  const plots = data.benchmarks.map(({ name }) => plot(name)).filter(Boolean);
  return plots.length > 0 && section("plot", "WER against copying",
    soft("A model at the upper left scores well, and also repeats the references' errors, so some of its lead may be copied. Lines are 95% intervals; a diamond is flagged or suspect there."),
    el("div", { class: "grid" }, plots));
}
