import { homedir } from "node:os";
import { isAbsolute, join, relative, sep } from "node:path";

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Ends `text` with a full stop unless it has one, so that another sentence can follow. */
export function sentence(text: string): string {
  return /[.?!]$/.test(text) ? text : `${text}.`;
}

export function shortPath(path: string): string {
  return isWithin(homedir(), path) ? join("~", relative(homedir(), path)) : path;
}

/** On Windows, VS Code and the server may spell a drive letter in different case. */
export function isWithin(folder: string, path: string): boolean {
  const below = relative(folder, path);
  return !isAbsolute(below) && below.split(sep)[0] !== "..";
}

export function shorten(text: string, length: number): string {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length).join("")}…` : text;
}

export function size(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${units[power]}`;
}

const UNITS: [name: string, seconds: number][] = [
  ["day", 86_400],
  ["hr", 3600],
  ["min", 60],
];

export function ago(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, size]) => seconds >= size);
  return unit ? `${count(Math.floor(seconds / unit[1]), unit[0])} ago` : "now";
}

export function fullTime(time: string): string {
  return new Date(time).toLocaleString();
}
