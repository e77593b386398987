// The API's documents, with its own names for their members.

import type { ExactNumber } from "./json.js";

export type Integer = number | bigint;
export type Numeric = number | bigint | ExactNumber;

/** One step of a transaction. With a version, any other version of the contract is refused. */
export interface Action {
  contract: string;
  action: string;
  args?: unknown;
  version?: number;
}

/** Only a sealed part has an audience. */
export interface Sealable {
  audience?: string[];
}

export interface Write extends Sealable {
  contract: string;
  key: string;
  /** Null deletes the key. */
  value: unknown;
}

/** One action as one contract ran it. */
export interface Trace extends Sealable {
  receiver: string;
  code: string;
  action: string;
  sender: string;
  version: number;
  depth: number;
  args: unknown;
  events: ({ event: string; args: unknown } & Sealable)[];
}

/** All that a transaction did, as far as its reader may see. */
export interface Outcome<Result = unknown> {
  id: string;
  sender: string;
  status: "executed" | "failed" | "aborted";
  time: string;
  actions: Trace[];
  writes: Write[];
  result: Result;
  error?: { code: string; message: string };
}

export interface Receipt<Result = unknown> extends Outcome<Result> {
  block_num: number;
  position: number;
}

/** An item of a collection. */
export interface Item<Value = unknown> {
  key: string;
  value: Value;
  block_num: number;
}

/** A message of the feed. The members after block_time are those of ApplyTrx. */
export interface Message {
  /** Resumes after this message. */
  cursor: string;
  message_id: string;
  msg_type: "AcceptTrx" | "ApplyTrx" | "AcceptBlock" | "CommitBlock";
  id: string;
  block_num: number;
  block_time: string;
  sender?: string;
  status?: Outcome["status"];
  actions?: {
    receiver: string;
    code: string;
    action: string;
    auth: string[];
    args: unknown;
    events: { code: string; event: string; args: unknown }[];
    /** What is null here has been erased. */
    erased?: boolean;
  }[];
  except?: { code: string; message: string };
  writes?: Write[];
}

/** The args of one transaction's events. Save the message's cursor once all are handled. */
export interface Emitted<Args = unknown> {
  events: Args[];
  message: Message;
}
