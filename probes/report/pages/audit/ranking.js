// The table of models and benchmarks, and one model's own numbers.
const WIDE = 3; // benchmarks, beyond which the cells are kept narrow
const LONG = 20; // models, beyond which the table scrolls under its header
const speed = (rtfx) => known(rtfx) && rtfx.toFixed(rtfx >= 100 ? 0 : 1);
const small = (text) => text && el("small", {}, text);

function corrected(standing) {
  if (!known(standing.corrected_wer)) return null;
  const parts = [`corrected ${points(standing.corrected_wer)}`, known(standing.copied_wer) && `owed ${points(standing.copied_wer)}`];
  return el("small", { class: "aside" }, separated(parts.filter(Boolean).map((text) => el("span", {}, text)), el("i", {}, " · ")));
}

const partOf = (result) => `partial: ${result.scored} of ${result.rows} clips`;
const sampleOf = (result) => result.sample_of && `sample: ${result.rows} of ${result.sample_of} clips`;
const isSampled = (model) => Object.values(model.benchmarks).some((each) => each.sample_of);

function doubtAbout(models) {
  const unconfirmed = new Set(models.flatMap((model) => model.rates.filter((each) => each.unconfirmed && each.condition === "benchmark").map((each) => each.benchmark)));
  const where = unconfirmed.size < data.benchmarks.length ? ` on ${[...unconfirmed].join(", ")}` : "";
  return unconfirmed.size > 0 && ` The corrections${where} are unconfirmed.`;
}

function werCell(model, benchmark) {
  const result = model.benchmarks[benchmark];
  if (!known(result?.wer)) return el("td", { class: "soft" }, "missing");
  if (result.partial) return el("td", { class: "soft partial" }, `(${points(result.wer)})`, small(partOf(result)), small(sampleOf(result)));
  return el("td", accusedOn(model, benchmark) ? { class: "accused" } : {},
    points(result.wer), data.benchmarks.length === 1 && small(interval(result.ci)), small(sampleOf(result)), corrected(result));
}

function meanCell(model) {
  if (!known(model.mean_wer)) return el("td", { class: "soft" }, "no mean");
  return el("td", {}, el("b", {}, points(model.mean_wer)), " ", el("span", { class: "soft small range" }, model.mean_wer_ci && `(${interval(model.mean_wer_ci)})`), small(isSampled(model) && "of samples"), corrected(model.standing));
}

function rankingSection() {
  const { models, benchmarks } = data;
  const has = (value) => models.some((model) => known(value(model)));
  const ranks = has((model) => model.standing.rank);
  const columns = [
    ranks && ["Rank", (model) => el("td", {}, model.standing.rank ?? "–", known(model.standing.group) && small(`group ${model.standing.group}`))],
    ["Model", (model) => el("th", { class: "name", scope: "row" }, modelLink(model.name), el("small", {}, badge(model.verdict)))],
    benchmarks.length > 1 && has((model) => model.mean_wer) && ["Mean WER", meanCell],
    ...benchmarks.map(({ name }) => [name, (model) => werCell(model, name)]),
    has((model) => model.standing.rtfx) && ["RTFx", (model) => el("td", {}, speed(model.standing.rtfx) || "–")],
  ].filter(Boolean);
  const endsGroup = (model, index) => models[index + 1] && models[index + 1].standing.group !== model.standing.group;
  return section("ranking", ranks ? "Ranking" : "Error rates",
    soft("WER in percent; ranges are 95% intervals.",
      models.some((model) => model.accused.length) && " A shaded cell is where a model is flagged or suspect.",
      models.some((model) => model.lacks.length) && " A model that is missing a benchmark, or has only part of one, has no mean and no rank.",
      doubtAbout(models)),
    el("div", { class: "terms-here" }),
    scrolling(el("table", { class: `ranking ${benchmarks.length > WIDE ? "wide" : ""} ${models.length > LONG ? "long" : ""}` },
      el("thead", {}, el("tr", {}, columns.map(([header], index) => el("th", index === Number(ranks) ? { class: "name" } : {}, header)))),
      el("tbody", {}, models.map((model, index) => el("tr", endsGroup(model, index) ? { class: "last-of-group" } : {}, columns.map(([, cell]) => cell(model))))))));
}

function numbersSection(model) {
  const row = (name, wer, ci, standing, remark) => ({
    Benchmark: name,
    WER: known(wer) && points(wer),
    "95% interval": interval(ci),
    Corrected: known(standing.corrected_wer) && points(standing.corrected_wer),
    Owed: known(standing.copied_wer) && points(standing.copied_wer),
    Rank: standing.rank && `${standing.rank}${standing.ties ? `, level with ${count(standing.ties, "other")}` : ""}`,
    RTFx: speed(standing.rtfx),
    Clips: standing.scored?.toLocaleString("en"),
    Remark: remark,
  });
  const rows = data.benchmarks.map(({ name }) => {
    const result = model.benchmarks[name] ?? {};
    return row(name, result.wer, result.ci, result, !known(result.wer) ? "missing" : [result.partial && partOf(result), sampleOf(result)].filter(Boolean).join("; "));
  });
  if (rows.length > 1 && (known(model.mean_wer) || model.lacks.length)) {
    rows.push(row(el("b", {}, "Mean"), model.mean_wer, model.mean_wer_ci, model.standing, model.lacks.length > 0 ? `none, as it lacks ${model.lacks.join(", ")}` : isSampled(model) && "of samples"));
  }
  return section("numbers", "Error rates",
    soft("In percent.", rows.some((each) => each.Rank) && ` Ranks are among the ${count(data.model_count, "model")} of the whole report; those that it is level with cannot be told apart from it.`, doubtAbout([model])),
    tableOf(rows, ["Remark"]), list(model.left_out.map((note) => note[0].toUpperCase() + note.slice(1))));
}
