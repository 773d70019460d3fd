// Charges for the paid plan, and mails a receipt. curl sends the mail, which spares the example a dependency.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';

const TRIES = 3;

export async function upgrade(email) {
  if (!/^[\w.+-]+@[\w.-]+$/.test(email)) return [400, { error: 'an upgrade needs an email address' }];
  const charge = await chargeFor(email);
  if (!charge) return [502, { error: 'the payment could not be made' }];
  sendMail(email, `Receipt ${charge.id}`, 'Thank you. Your notes are at http://localhost:3000/.');
  return [201, { charge: charge.id }];
}

async function chargeFor(email) {
  const headers = { 'content-type': 'application/json', 'idempotency-key': randomUUID() };
  const request = { method: 'POST', headers, body: JSON.stringify({ email, cents: 500 }) };
  for (let count = 0; count < TRIES; count++) {
    const answer = await fetch('https://api.pay.example/v1/charges', request).catch(() => undefined);
    if (answer?.ok) return answer.json();
  }
  return undefined;
}

function sendMail(to, subject, text) {
  const words = ['-sS', '--ssl-reqd', 'smtp://smtp.mail.example:587', '--mail-from', 'notes@notes.example'];
  const curl = execFile('curl', [...words, '--mail-rcpt', to, '-T', '-'], (error) => error && console.error(error));
  curl.stdin.end(`To: ${to}\r\nSubject: ${subject}\r\n\r\n${text}\r\n`);
}
