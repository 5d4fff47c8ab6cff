const CONTROLS = ':is(input, select, textarea, button):not([tabindex="-1"], :disabled)';

/** When an edit removes the control that has the focus, the one that takes its place gets it. Gives what ends this. */
export function keepFocusIn(region: HTMLElement): () => void {
  const controls = (): HTMLElement[] => [...region.querySelectorAll<HTMLElement>(CONTROLS)];
  let last: { element: Element; index: number } | undefined;
  const remember = ({ target }: Event): void => {
    // A dialog or a menu gives the focus back when it closes.
    if ((target as Element).closest('dialog')) return;
    const index = controls().indexOf(target as HTMLElement);
    last = index < 0 ? undefined : { element: target as Element, index };
  };
  const observer = new MutationObserver(() => {
    if (!last || last.element.isConnected || document.activeElement !== document.body) return;
    const present = controls();
    present.at(Math.min(last.index, present.length - 1))?.focus({ preventScroll: true });
  });
  const listeners = new AbortController();
  document.addEventListener('focusin', remember, { signal: listeners.signal });
  observer.observe(region, { childList: true, subtree: true });
  return () => (observer.disconnect(), listeners.abort());
}
