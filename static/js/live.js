// Websockets that come back by themselves. While one is down, the page says that it is not live.

import { nextEvent } from "./dom.js";
import { fetchPage, report } from "./freshness.js";

const FIRST_RETRY_MS = 300;
const LONGEST_RETRY_MS = 5000;
const PING_MS = 15_000;

/**
 * Keeps a socket to `path` open until `close()` is called on what this returns.
 * `onMessage` gets parsed JSON and `onBinary` a Blob. `onOpen` runs each time the socket opens.
 */
export function connect(path, { onMessage, onBinary, onOpen }) {
  let socket;
  let pinger;
  let isClosed = false;
  let delay = FIRST_RETRY_MS;

  function open() {
    let isHeard = false;
    socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
    socket.onopen = () => {
      isHeard = true;
      socket.send("ping");
      onOpen?.();
    };
    // A socket opens even when the broker behind it is stuck, so only a message shows that it is live.
    socket.onmessage = ({ data }) => {
      [isHeard, delay] = [true, FIRST_RETRY_MS];
      report(path);
      if (typeof data !== "string") return onBinary?.(data);
      const message = JSON.parse(data);
      if (message.type !== "pong") onMessage?.(message);
    };
    socket.onclose = reconnect;
    // A lost network or a frozen server closes nothing. Only an unanswered ping shows it.
    pinger = setInterval(() => {
      if (!isHeard) return reconnect();
      isHeard = false;
      socket.send("ping");
    }, PING_MS);
  }

  function hangUp() {
    clearInterval(pinger);
    socket.onopen = socket.onclose = socket.onmessage = null;
    socket.close();
  }

  // A browser does not tell why a socket was refused, so the page's own address is asked first.
  async function reconnect() {
    hangUp();
    let trouble = "unreachable";
    while (trouble && !isClosed) {
      report(path, trouble);
      if (trouble === "gone") return;
      await nextEvent(window, ["focus", "online"], delay); // the user may be back from signing in, in another tab
      delay = Math.min(delay * 2, LONGEST_RETRY_MS);
      ({ trouble } = await fetchPage());
    }
    if (!isClosed) open();
  }

  open();
  return {
    close() {
      isClosed = true;
      hangUp();
      report(path);
    },
  };
}

const listeners = [];

/**
 * Calls `listener` with each message of /ws/events/, over one socket for the whole page.
 * It also gets {type: "connected"} whenever the socket opens, since messages may have been missed.
 */
export function onEvent(listener) {
  if (listeners.push(listener) > 1) return;
  const tell = (event) => listeners.forEach((each) => each(event));
  connect("/ws/events/", { onMessage: tell, onOpen: () => tell({ type: "connected" }) });
}
