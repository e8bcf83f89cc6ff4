"""Input limits, well above real use. Past them comes a refusal rather than a hang."""

MAX_CLIP_SECONDS = 4 * 3600
MAX_ALIGN_SECONDS = 1800
MAX_UNPLACED_SECONDS = 600  # of such a clip, without two sure words to cut between
MAX_TEXT_CHARACTERS = 500_000
MAX_LINE_BYTES = 16 * 2**20
LONGEST_SCORED_CLIP = 30  # seconds, for likelihoods: Whisper's window
