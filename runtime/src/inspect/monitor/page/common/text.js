// Figures as short text. Each kind has a greatest width, so a column need not grow as a program runs on.

const TIME_UNITS = [[3_600_000, "h"], [60_000, "min"], [1000, "s"], [1, "ms"], [0.001, "µs"], [0.000001, "ns"]];

export const rounded = (number, digits = 3) => Number(number.toPrecision(digits));

export function duration(ms) {
  const unit = TIME_UNITS.find(([length]) => rounded(ms) >= length);
  return unit ? `${rounded(ms / unit[0])} ${unit[1]}` : "0";
}

export function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return power === 0 ? `${count} B` : `${rounded(count / 1024 ** power)} ${"KMGT"[power - 1]}iB`;
}

export const whole = (number) => number.toLocaleString("en");

export function shortWhole(number) {
  return number < 1e6 ? whole(number) : number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export const counted = (number, one, many = `${one}s`) => `${whole(number)} ${number === 1 ? one : many}`;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "11px system-ui, sans-serif";

// As much of `text` as fits in `width` pixels of a picture.
export function clipped(text, width) {
  if (ruler.measureText(text).width <= width) return text;
  const letters = [...text].slice(0, Math.max(0, width / 3));
  while (letters.length > 2 && ruler.measureText(`${letters.join("")}…`).width > width) letters.pop();
  return letters.length > 2 ? `${letters.join("")}…` : "";
}

// Round values from `low` to `high`, for at most about `count` marks on an axis.
export function axisMarks(low, high, count) {
  if (!(high > low)) return [low];
  const least = (high - low) / Math.max(count, 1);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= least) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 2 * count + 2);
  return Array.from({ length }, (_, place) => rounded((first + place) * step, 12));
}
