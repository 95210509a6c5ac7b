// Where the axes have their marks.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MONTH = 30 * DAY;
const STEPS = [
  ...[1, 2, 5, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14].map((count) => count * DAY),
  ...[1, 2, 3, 6, 12].map((count) => count * MONTH),
].sort((a, b) => a - b);
const LABEL_PX = 64;

const formatter = (options) => new Intl.DateTimeFormat([], { hourCycle: "h23", ...options });
const BY_MONTH = formatter({ month: "short", year: "numeric" });
const BY_DAY = formatter({ month: "short", day: "numeric" });
const BY_MINUTE = formatter({ hour: "2-digit", minute: "2-digit" });
const BY_SECOND = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit" });

// Round numbers that cover low to high in about four steps.
export function levels(low, high) {
  const rough = (high - low || Math.abs(high) / 10 || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const margin = low === high ? 1 : 0;
  const first = Math.floor(low / step) - margin;
  const length = Math.ceil(high / step) + margin - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

// By the calendar, so that marks stay on midnight when the clocks change.
function nthMark(start, step, index) {
  const [year, month, day] = [start.getFullYear(), start.getMonth(), start.getDate()];
  if (step >= MONTH) return new Date(year, index * step / MONTH);
  if (step >= DAY) return new Date(year, month, day + index * step / DAY);
  const skipped = Math.floor((start - new Date(year, month, day) - HOUR) / step);
  return new Date(year, month, day, 0, 0, (skipped + index) * step / SECOND);
}

function label(mark, step) {
  if (step >= MONTH) return BY_MONTH.format(mark);
  if (mark.getHours() + mark.getMinutes() + mark.getSeconds() === 0) return BY_DAY.format(mark);
  return (step < MINUTE ? BY_SECOND : BY_MINUTE).format(mark);
}

// Pairs of a time and its label.
export function timeMarks(since, until, widthPx) {
  const rough = (until - since) * LABEL_PX / widthPx;
  const step = STEPS.find((one) => one >= rough) ?? 12 * MONTH * Math.ceil(rough / (12 * MONTH));
  const marks = [];
  for (let index = 0, mark; (mark = nthMark(new Date(since), step, index)) <= until; index++) {
    if (mark >= since) marks.push([mark.getTime(), label(mark, step)]);
  }
  return marks;
}
