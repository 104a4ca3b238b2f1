/** A finger's quick stroke to the left or right. */

const LEAST_PIXELS = 60;

/**
 * @param {HTMLElement} element
 * @param {string} selector What the stroke must start on.
 * @param {(by: number) => void} step With 1 for a stroke to the left, or else -1.
 */
export function onSwipe(element, selector, step) {
  /** @type {Touch | undefined} */
  let start;
  /** @param {TouchEvent} event */
  function begin({ touches, target }) {
    const isZoomed = (visualViewport?.scale ?? 1) > 1.01;
    const counts = touches.length === 1 && target instanceof Element && target.matches(selector);
    start = counts && !isZoomed ? touches[0] : undefined;
  }
  element.addEventListener("touchstart", begin, { passive: true });
  element.addEventListener("touchend", ({ changedTouches: [end] }) => {
    if (!start) return;
    const [across, down] = [start.clientX - end.clientX, start.clientY - end.clientY];
    if (Math.abs(across) > Math.max(LEAST_PIXELS, 2 * Math.abs(down))) step(Math.sign(across));
  });
}
