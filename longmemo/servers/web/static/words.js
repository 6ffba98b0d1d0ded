// The interface's words, in the language that the browser asks for.

import CHINESE from "./chinese.js";

export const LANGUAGE = navigator.languages.find((tag) => /^(en|zh)\b/.test(tag))?.startsWith("zh") ? "zh-Hans" : "en";

/** `t("Page {0} of {1}", 2, 9)`. What has no translation stays English. */
export function t(english, ...values) {
  const worded = LANGUAGE !== "en" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return values.length ? worded.replace(/\{(\d)\}/g, (_, index) => values[index]) : worded;
}
