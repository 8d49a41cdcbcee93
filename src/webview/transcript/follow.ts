import { signal } from "@preact/signals";
import { hasSelection } from "./selection.ts";

const nearEnd = 8;
/** Long enough for the host to answer a click, or for a smooth scroll to get going. */
const pauseMs = 400;

/** Keeps the end of the transcript in view, except while the person is looking at something else. */
export class Follower {
  readonly following = signal(true);
  #scroller: HTMLElement | undefined;
  #top = 0;
  #furthest = 0;
  #pausedUntil = 0;
  /** The last thing that the person did was in the transcript. */
  #reads = false;

  attach(scroller: HTMLElement): void {
    this.#scroller = scroller;
    new ResizeObserver(() => this.stick()).observe(scroller);
    const leave = (): void => {
      if (scroller.scrollTop > 0) this.pause();
    };
    scroller.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && leave(), { passive: true });
    scroller.addEventListener("touchmove", leave, { passive: true });
    scroller.addEventListener("keydown", ({ key }) => ["ArrowUp", "PageUp", "Home"].includes(key) && leave());
    // A press starts a selection, a drag of a scroll bar, or a click on something that must still be there.
    scroller.addEventListener("pointerdown", () => this.pause());
    scroller.addEventListener("focusin", ({ target }) => target !== scroller && this.pause());
    scroller.addEventListener("scroll", (event) => this.#onScroll(scroller, event), { capture: true });
    for (const type of ["keydown", "pointerdown", "blur"]) {
      addEventListener(
        type,
        ({ target }) => {
          if (!(target instanceof Node && scroller.contains(target))) this.#reads = false;
        },
        { capture: type !== "blur" },
      );
    }
  }

  pause(): void {
    this.following.value = false;
    this.#reads = true;
    this.#pausedUntil = performance.now() + pauseMs;
  }

  resume(): void {
    this.following.value = true;
    this.stick();
  }

  /** A prompt that the person has just sent is shown. One that goes from the queue must not take them from their place. */
  resumeUnlessReading(): void {
    if (!this.#reads) this.following.value = true;
  }

  /** Called before the transcript grows. */
  resumeIfAtEnd(): void {
    const scroller = this.#scroller;
    if (!scroller || this.following.peek() || performance.now() < this.#pausedUntil) return;
    if (distanceToEnd(scroller) < nearEnd && !hasSelection(scroller)) this.following.value = true;
  }

  stick(): void {
    const scroller = this.#scroller;
    if (!scroller || !this.following.peek() || distanceToEnd(scroller) < 1) return;
    scroller.scrollTop = scroller.scrollHeight;
    // The browser's own event comes a frame later, and the list would show nothing until then.
    scroller.dispatchEvent(new Event("scroll"));
  }

  #onScroll(scroller: HTMLElement, { target }: Event): void {
    if (target !== scroller) {
      this.pause();
      return;
    }
    const moved = scroller.scrollTop - this.#top;
    this.#top = scroller.scrollTop;
    const furthest = scroller.scrollHeight - scroller.clientHeight;
    // The browser also moves the view up when rows shrink or the view grows, and a card may then take that room again.
    const resized = furthest !== this.#furthest;
    this.#furthest = furthest;
    const atEnd = distanceToEnd(scroller) < nearEnd;
    if (atEnd && moved > 0 && !hasSelection(scroller)) this.following.value = true;
    else if (!atEnd && moved < 0 && !resized) this.following.value = false;
    else if (moved < 0) queueMicrotask(() => this.stick());
  }
}

function distanceToEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number {
  return scrollHeight - scrollTop - clientHeight;
}
