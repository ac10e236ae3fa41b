// Builds elements. A string only ever becomes a text node or an attribute's value.

export type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "style">>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

export function div(className: string, ...children: Child[]): HTMLDivElement {
  return element("div", { className }, ...children);
}

export function span(className: string, ...children: Child[]): HTMLSpanElement {
  return element("span", { className }, ...children);
}

export function codicon(name: string, color?: string): HTMLSpanElement {
  const icon = element("span", { className: `codicon codicon-${name}`, ariaHidden: "true" });
  if (color) icon.style.setProperty("--tint", themeColor(color));
  return icon;
}

export function iconButton(icon: string, label: string, onclick: () => void): HTMLButtonElement {
  return element(
    "button",
    { className: "icon-button", title: label, ariaLabel: label, onclick },
    codicon(icon),
  );
}

export function themeColor(id: string): string {
  return `var(--vscode-${id.replaceAll(".", "-")}, var(--vscode-foreground))`;
}
