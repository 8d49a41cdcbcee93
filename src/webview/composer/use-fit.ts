import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/**
 * How many steps a row must give way, up to `most`, so that it does not overflow. It starts again from none when the
 * row's width or `contents` changes. All steps are taken before the row is painted.
 */
export function useFit(row: RefObject<HTMLElement | null>, most: number, contents: string): number {
  const [width, setWidth] = useState(0);
  const [fit, setFit] = useState({ key: "", steps: 0 });
  const key = `${width} ${contents}`;
  const steps = fit.key === key ? fit.steps : 0;
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (row.current) observer.observe(row.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const { scrollWidth = 0, clientWidth = 0 } = row.current ?? {};
    if (scrollWidth > clientWidth && steps < most) setFit({ key, steps: steps + 1 });
  }, [key, steps]);
  return steps;
}
