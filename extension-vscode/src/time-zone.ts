// In a remote window the extension runs on another machine than the person. A web page runs on
// theirs, so its word replaces this machine's.

let zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function timeZone(): string {
  return zone;
}

export function learnTimeZone(fromPage: string): void {
  zone = fromPage;
}
