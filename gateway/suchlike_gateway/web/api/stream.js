/** Searches over the WebSocket, whose rankings arrive as categories and media become ready. */

/** @import { ApiQuery, Ranking, Weights } from "./types.js" */
import { encode } from "./encode.js";
import { json, UNREACHABLE } from "./http.js";

/**
 * @typedef {object} Listener
 * @property {(ranking: Ranking) => void} ranking
 * @property {() => void} end
 * @property {(error: unknown) => void} error
 */
/** @typedef {{weight: number, categories: Weights}} Weighing */

/** A larger query goes by HTTP and is answered all at once, as on a host without WebSockets. */
const LARGEST_MESSAGE = 48 << 20;

/** @type {Promise<WebSocket | null> | undefined} */
let connection;
/** @type {Map<string, (message: any) => void>} */
const receivers = new Map();
let queries = 0;

function connect() {
  connection ??= new Promise((resolve) => {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/stream`);
    socket.onopen = () => resolve(socket);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      receivers.get(message.id)?.(message);
    };
    socket.onclose = () => {
      connection = undefined;
      resolve(null);
      for (const receive of receivers.values()) receive({ type: "closed" });
    };
  });
  return connection;
}

/** One query, from its start until it is closed. */
export class Stream {
  #id = String(++queries);
  #closing = new AbortController();
  #listener;
  #running = true;
  /** Set while the server holds the query's scores. @type {WebSocket | undefined} */
  #socket;
  #weighing = false;
  /** @type {Weighing[] | undefined} */
  #waiting;

  /** @param {() => Promise<ApiQuery>} compile @param {number} delay @param {Listener} listener */
  constructor(compile, delay, listener) {
    this.#listener = listener;
    this.#start(compile, delay).catch(
      (error) => this.#closing.signal.aborted || listener.error(error),
    );
  }

  /** @param {() => Promise<ApiQuery>} compile @param {number} delay */
  async #start(compile, delay) {
    const { signal } = this.#closing;
    await new Promise((resolve) => setTimeout(resolve, delay));
    signal.throwIfAborted();
    const query = await compile();
    const message = await encode({ type: "Q_SIM", id: this.#id, query });
    const socket = message.size <= LARGEST_MESSAGE && (await connect());
    if (!socket) {
      const body = await encode(query);
      this.#listener.ranking(await json("/v1/search", { method: "POST", body, signal }));
      return this.#listener.end();
    }
    const text = await message.text();
    signal.throwIfAborted();
    this.#socket = socket;
    receivers.set(this.#id, (message) => this.#receive(message));
    socket.send(text);
  }

  /** @param {any} message */
  #receive(message) {
    if (message.type === "QR_RANKING") {
      this.#weighing = false;
      this.#listener.ranking(message);
      if (this.#waiting) this.weigh(this.#waiting);
    } else if (message.type === "QR_END") {
      this.#running = false;
      this.#listener.end();
    } else if (message.type === "QR_ERROR" || message.type === "closed") {
      if (message.detail || this.#running) this.#listener.error(message.detail ?? UNREACHABLE);
      this.#running = false;
      this.close();
    }
  }

  /** Whether `weigh` can be used. */
  get isHeld() {
    return !!this.#socket;
  }

  /** While one ranking is awaited, only the latest weights are kept. @param {Weighing[]} terms */
  weigh(terms) {
    this.#waiting = this.#weighing ? terms : undefined;
    if (this.#weighing) return;
    this.#weighing = true;
    this.#socket?.send(JSON.stringify({ type: "Q_WEIGH", id: this.#id, terms }));
  }

  close() {
    if (this.#running) this.#socket?.send(JSON.stringify({ type: "Q_CANCEL", id: this.#id }));
    this.#socket = undefined;
    this.#closing.abort();
    receivers.delete(this.#id);
  }
}
