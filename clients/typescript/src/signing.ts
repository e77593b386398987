import { fromBase64, toBase64URL, utf8 } from "./bytes.js";
import { stringifyJSON } from "./json.js";

/** Signs with an account's key, which may stay in a KMS or an HSM. */
export interface Signer {
  algorithm: "EdDSA" | "ES256";
  /** Returns 64 bytes. For ES256 those are r and then s, over the SHA-256 of the data. */
  sign(data: Uint8Array): Promise<Uint8Array>;
}

const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** Takes a private Ed25519 or P-256 key of WebCrypto, which need not be extractable. */
export function signerFromKey(key: CryptoKey): Signer {
  const { name, namedCurve } = key.algorithm as EcKeyAlgorithm;
  if (name !== "Ed25519" && namedCurve !== "P-256") throw new TypeError("a key must be Ed25519 or P-256");
  const isEd25519 = name === "Ed25519";
  return {
    algorithm: isEd25519 ? "EdDSA" : "ES256",
    sign: async (data) => new Uint8Array(await crypto.subtle.sign(isEd25519 ? name : P256, key, data as BufferSource)),
  };
}

/** Takes a private key in PKCS #8 PEM, as `indenture keygen` writes it. */
export async function signerFromPEM(pem: string): Promise<Signer> {
  const encoded = /-----BEGIN PRIVATE KEY-----([^-]+)-----END/.exec(pem)?.[1];
  if (!encoded) throw new TypeError("the text holds no BEGIN PRIVATE KEY: the key must be unencrypted PKCS #8");
  const bytes = fromBase64(encoded) as BufferSource;
  const imports = ["Ed25519", P256].map((kind) => crypto.subtle.importKey("pkcs8", bytes, kind, false, ["sign"]));
  return signerFromKey(await Promise.any(imports).catch((cause) => {
    throw new TypeError("a key must be Ed25519 or P-256", { cause });
  }));
}

/** Returns claims as a compact JWS that expires after some seconds. */
export async function signClaims(signer: Signer, claims: object, lifetime: number): Promise<string> {
  const parts = [{ alg: signer.algorithm }, { ...claims, exp: Math.floor(Date.now() / 1000) + lifetime }];
  const signed = parts.map((part) => toBase64URL(utf8(stringifyJSON(part)))).join(".");
  return `${signed}.${toBase64URL(await signer.sign(utf8(signed)))}`;
}
