// Implements as much of Playwright as the suites use, over node:http, and runs one test after another.
const { equal } = require('node:assert/strict');
const { request } = require('node:http');
const { json } = require('node:stream/consumers');

function newSession() {
  const usual = { 'content-type': 'application/json' };
  const fetch = async (path, { method, data, headers }) => {
    const options = { method, headers: { ...usual, ...headers } };
    const reply = await new Promise((resolve) =>
      request(process.env.SERVER_URL + path, options, resolve).end(JSON.stringify(data)),
    );
    for (const cookie of reply.headers['set-cookie'] ?? []) usual.cookie = cookie.split(';')[0];
    const body = await json(reply);
    return { status: () => reply.statusCode, json: () => body };
  };
  return { fetch };
}

let last = Promise.resolve();
exports.test = (_name, run) => {
  last = last.then(() => run({ request: newSession() }));
};
exports.expect = (actual) => ({ toBe: (expected) => equal(actual, expected) });
