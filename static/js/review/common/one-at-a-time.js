/**
 * Wraps async `work` so that it never overlaps itself. Calls made meanwhile become one more run, with the newest
 * arguments, after `restMs`. Each call resolves once there is nothing left to run.
 */
export function oneAtATime(work, restMs = 0) {
  let waiting = null;
  let running = null;

  async function drain() {
    try {
      while (waiting) {
        const newest = waiting;
        waiting = null;
        await work(...newest);
        if (restMs) await new Promise((resolve) => setTimeout(resolve, restMs));
      }
    } finally {
      running = null;
    }
  }

  return (...args) => {
    waiting = args;
    return (running ??= Promise.resolve().then(drain));
  };
}

/** Wraps `draw` so that any number of calls in one go run it once, before the browser paints. */
export function batched(draw) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      draw();
    });
  };
}
