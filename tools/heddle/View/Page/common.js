// What all parts of the page share. Users' text only ever becomes text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const count = (value) => Math.round(value).toLocaleString("en");
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function amount(value) {
  if (value >= 1e15) return value.toExponential(2);
  return value.toLocaleString("en", { maximumSignificantDigits: 4, notation: value < 1e5 ? "standard" : "compact" });
}

function duration(nanoseconds) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [0, "ns"]].find(([least]) => nanoseconds >= least);
  const value = nanoseconds / (size || 1);
  return `${value < 1000 ? Number(value.toPrecision(3)) : amount(value)} ${unit}`;
}

/** Shows a section with a note under its heading, or hides it. */
function showSection(id, shown, note = "") {
  find(`#${id}`).hidden = !shown;
  const place = find(`#${id} .note`);
  if (place) place.textContent = note;
  return shown;
}
