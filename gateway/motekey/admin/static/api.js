// Requests to the gateway.

import { query } from "./place.js";
import { signOut, token } from "./session.js";

const PATIENCE_MS = 30000;

export class Refused extends Error {
  constructor(status, answer) {
    super(answer.detail ?? `the gateway answered ${status}`);
    Object.assign(this, { status, answer });
  }
}

export async function request(method, path, parameters = {}, options = {}) {
  const headers = { Authorization: `Bearer ${token()}`, ...options.headers };
  const response = await fetch(`api/v1/${path}?${query(parameters)}`, {
    ...options,
    method,
    headers,
  });
  if (response.ok) return response;
  const refused = new Refused(response.status, await response.json().catch(() => ({})));
  if (response.status === 401 && token()) {
    const known = refused.message.startsWith("this token");
    signOut(known ? sentence(refused.message) : "That is not a token of this gateway.");
  }
  throw refused;
}

export const read = (path, parameters) =>
  request("GET", path, parameters, { signal: AbortSignal.timeout(PATIENCE_MS) });

export const get = async (path, parameters) => (await read(path, parameters)).json();

export async function send(path, fields, method = "POST") {
  const headers = { "Content-Type": "application/json" };
  return (await request(method, path, {}, { headers, body: JSON.stringify(fields) })).json();
}

export async function sendFile(path, parameters, file, mostBytes) {
  if (file.size > mostBytes) throw new Refused(413, { detail: "the file is too large" });
  const headers = { "Content-Type": "application/octet-stream" };
  return (await request("POST", path, parameters, { headers, body: file })).json();
}

export const cancel = async (path, parameters) =>
  (await request("DELETE", path, parameters)).json();

export async function health() {
  const response = await fetch("health", { signal: AbortSignal.timeout(PATIENCE_MS) });
  return (await response.json()).status;
}

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export const explained = (error) =>
  error instanceof Refused
    ? sentence(error.message)
    : "The request did not get through, or its answer was lost. Check before you try again.";
