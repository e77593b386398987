// The parts of Node that this repository's JavaScript uses. Not every Node package ships its types,
// and the linters install nothing from npm.

declare module "node:buffer" {
  export class Buffer extends Uint8Array {
    static alloc(size: number): Buffer;
    static byteLength(text: string): number;
    static compare(a: Uint8Array, b: Uint8Array): number;
    static concat(parts: Uint8Array[]): Buffer;
    static from(source: any, encoding?: any): Buffer;
    readBigUInt64BE(): bigint;
    toString(encoding?: "hex" | "base64" | "utf8"): string;
    writeBigUInt64BE(value: bigint): number;
  }
}

declare module "node:crypto" {
  interface Hash {
    update(data: string | Uint8Array): Hash;
    digest(): Uint8Array;
    digest(encoding: "hex"): string;
  }
  export function createHash(algorithm: string): Hash;
}

declare module "node:fs" {
  export function readFileSync(path: string | URL): Uint8Array;
}

declare module "node:http" {
  export class Agent {
    constructor(options: { keepAlive: boolean });
    destroy(): void;
  }
  export interface IncomingMessage extends AsyncIterable<string> {
    statusCode: number;
    setEncoding(encoding: "utf8"): void;
  }
  interface ClientRequest {
    on(event: "error", listener: (error: Error) => void): ClientRequest;
    end(body?: string): void;
  }
  interface RequestOptions {
    agent: Agent;
    headers: Record<string, string>;
    hostname: string;
    method: string;
    path: string;
    port: string;
    socketPath?: string;
  }
  export function request(options: RequestOptions, onResponse: (response: IncomingMessage) => void): ClientRequest;
}

declare module "node:process" {
  const process: {
    env: Record<string, string | undefined>;
    exit(code: number): never;
    nextTick(callback: () => void): void;
    on(event: string, listener: (cause: unknown) => void): void;
  };
  export default process;
}

declare module "node:timers/promises" {
  export function setImmediate(): Promise<void>;
}
