export const whole = (number) => number.toLocaleString("en");

export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** A review's date is a day in UTC, whatever the reader's zone. */
export const day = (seconds) =>
  new Date(1000 * seconds).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });

export const moment = (seconds) =>
  new Date(1000 * seconds).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
