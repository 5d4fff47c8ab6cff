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

/** `action` is a verb and its argument, which the page carries out. */
export function button(action: string, attributes: Attributes, ...children: Child[]): HTMLElement {
  return html('button', { type: 'button', 'data-action': action, ...attributes }, children);
}

/** Makes `old` look like `fresh`. It keeps the nodes that it can, and with them the scrolling. The focus stays with its action. */
export function morph(old: Element, fresh: Element): void {
  const focused = document.activeElement;
  const action = focused?.getAttribute('data-action');
  const section = focused?.closest('section, header');
  morphNode(old, fresh);
  if (!action || (focused!.isConnected && focused!.getAttribute('data-action') === action)) return;
  const heirs = section?.querySelectorAll<HTMLElement>(`[data-action="${CSS.escape(action)}"]`);
  heirs?.[0]?.focus({ preventScroll: true });
}

function morphNode(old: Node, fresh: Node): void {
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
    if (index < old.childNodes.length) morphNode(old.childNodes[index], child);
    else old.append(child);
  });
}
