// The page is built from nodes and never from markup, so whatever a run holds stays text.

export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

function fill<T extends Element>(element: T, attributes: Attributes, children: readonly Child[]): T {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) element.setAttribute(name, String(value));
  for (const child of children) {
    if (Array.isArray(child)) fill(element, {}, child);
    else if (child) element.append(child as Node | string);
  }
  return element;
}

export function html(tag: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** `action` is a verb and its argument, which `main.ts` carries out. */
export function button(action: string, attributes: Attributes, ...children: Child[]): HTMLElement {
  return html('button', { type: 'button', 'data-action': action, ...attributes }, children);
}

/** Makes `old` look like `fresh`. It keeps the nodes that it can, and with them the focus and the scrolling. */
export function morph(old: Node, fresh: Node): void {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !(old instanceof Element && fresh instanceof Element)) {
    old.parentNode!.replaceChild(fresh, old);
    return;
  }
  // The timeline sizes and paints its own canvas.
  if (old instanceof HTMLCanvasElement) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const children = [...fresh.childNodes];
  while (old.childNodes.length > children.length) old.lastChild!.remove();
  children.forEach((child, index) => {
    if (index < old.childNodes.length) morph(old.childNodes[index], child);
    else old.append(child);
  });
}
