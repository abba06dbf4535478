// Pans and zooms the map.

/** @import {Box} from "./plan.js" */

const closest = 24;
/** Keeps a fabric of one switch from filling the screen. */
const largestFit = 1.4;
/** A press that moves more pixels than this is a drag, and not a click. */
const steadyHand = 4;

export class Viewport {
  /** @type {Box} */
  #whole = { x: 0, y: 0, w: 1, h: 1 };
  #centre = { x: 0, y: 0 };
  #zoom = 1;
  #dragged = 0;
  #element;
  #moved;

  /**
   * @param {SVGSVGElement} element
   * @param {() => void} moved Called after each change of view.
   */
  constructor(element, moved) {
    this.#element = element;
    this.#moved = moved;
    new ResizeObserver(() => this.#apply()).observe(element);
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM()?.inverse());
      this.zoomBy(Math.exp(-event.deltaY / 400), at);
    }, { passive: false });
    element.addEventListener("pointerdown", () => (this.#dragged = 0));
    element.addEventListener("click", (event) => this.#dragged > steadyHand && event.stopPropagation(), { capture: true });
    element.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1 || this.#zoom === 1) return;
      this.#dragged += Math.hypot(event.movementX, event.movementY);
      this.#centre = { x: this.#centre.x - event.movementX / this.scale, y: this.#centre.y - event.movementY / this.scale };
      this.#apply();
    });
  }

  /** Pixels for each unit of the plan. */
  get scale() {
    const { clientWidth, clientHeight } = this.#element;
    return this.#zoom * (Math.min(clientWidth / this.#whole.w, clientHeight / this.#whole.h, largestFit) || 1);
  }

  /** The part of the plan that is in sight. */
  get view() {
    return this.#element.viewBox.baseVal;
  }

  /** @param {Box} whole */
  frame(whole) {
    this.#whole = whole;
    this.#apply();
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} at The point that stays still.
   */
  zoomBy(factor, at = this.#centre) {
    const zoom = Math.max(1, Math.min(closest, this.#zoom * factor));
    const kept = this.#zoom / zoom;
    this.#centre = { x: at.x + (this.#centre.x - at.x) * kept, y: at.y + (this.#centre.y - at.y) * kept };
    this.#zoom = zoom;
    this.#apply();
  }

  /** @param {Box} box Brought to the middle, if it is out of sight. */
  reveal({ x, y }) {
    const { view } = this;
    if (x > view.x && x < view.x + view.width && y > view.y && y < view.y + view.height) return;
    this.#centre = { x, y };
    this.#apply();
  }

  #apply() {
    if (!this.#element.clientWidth) return; // it is hidden
    const whole = this.#whole;
    /** @type {(at: number, middle: number, extent: number) => number} */
    const within = (at, middle, extent) => (this.#zoom === 1 ? middle : Math.max(middle - extent / 2, Math.min(middle + extent / 2, at)));
    this.#centre = { x: within(this.#centre.x, whole.x, whole.w), y: within(this.#centre.y, whole.y, whole.h) };
    const [w, h] = [this.#element.clientWidth / this.scale, this.#element.clientHeight / this.scale];
    this.#element.setAttribute("viewBox", `${this.#centre.x - w / 2} ${this.#centre.y - h / 2} ${w} ${h}`);
    this.#element.classList.toggle("zoomed", this.#zoom > 1);
    this.#moved();
  }
}
