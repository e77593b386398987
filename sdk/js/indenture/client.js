import http from "node:http";

/** HTTP to the executor. */
export class Client {
  /** @param {string} address @param {string} token */
  constructor(address, token) {
    const socketPath = address.startsWith("unix://") ? address.slice("unix://".length) : undefined;
    const { hostname, port } = new URL(socketPath ? "http://executor" : address);
    /** @private */
    this._options = {
      socketPath, hostname: hostname.replace(/^\[|\]$/g, ""), port,
      agent: new http.Agent({ keepAlive: true }), headers: { authorization: `Bearer ${token}` },
    };
  }

  /** @param {string} method @param {string} path @param {string} [body] @returns {Promise<AsyncIterable<string>>} */
  async request(method, path, body) {
    /** @type {import("node:http").IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      http.request({ ...this._options, method, path }, resolve).on("error", reject).end(body);
    });
    response.setEncoding("utf8");
    if (response.statusCode !== 200) {
      throw new Error(`${method} ${path}: ${response.statusCode}: ${await readAll(response)}`);
    }
    return response;
  }

  /** @param {string} body */
  async send(body) {
    const post = async () => readAll(await this.request("POST", "/v1/send", body));
    // The connection may have closed while idle, and a token ends a call only once.
    return post().catch((error) => (isHangUp(error) ? post() : Promise.reject(error)));
  }

  close() {
    this._options.agent.destroy();
  }
}

/** @param {any} error */
export function isHangUp(error) {
  return error.code === "ECONNRESET" || error.code === "EPIPE";
}

/** @param {AsyncIterable<string>} chunks */
async function readAll(chunks) {
  let text = "";
  for await (const chunk of chunks) text += chunk;
  return text;
}
