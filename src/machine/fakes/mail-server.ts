// Serves one faked SMTP address. It takes any sign-in, and mail for anyone.

import type { Server } from 'node:net';
import { Parser } from 'htmlparser2';
import PostalMime from 'postal-mime';
import { SMTPServer, type SMTPServerDataStream, type SMTPServerEnvelope } from 'smtp-server';
import type { FakeAddress } from './addresses.ts';
import type { Desk } from './desk.ts';
import { attachmentOf, type Mail } from './journal.ts';
import { wholeBody } from './whole-body.ts';

const TOO_MUCH = 552;
const LINK = /\bhttps?:\/\/[^\s<>"]+/gi;

export function mailServer({ scheme, origin, offersSignIn }: FakeAddress, desk: Desk): Server {
  const smtp = new SMTPServer({
    secure: scheme === 'smtps',
    key: desk.certificate,
    cert: desk.certificate,
    authOptional: true,
    disabledCommands: offersSignIn ? [] : ['AUTH'],
    allowInsecureAuth: true,
    authMethods: ['PLAIN', 'LOGIN', 'XOAUTH2', 'CRAM-MD5'],
    disableReverseLookup: true,
    // An app may keep a connection for as long as its sandbox lives.
    socketTimeout: 2 ** 31 - 1,
    onAuth({ username, password, accessToken }, _, done) {
      desk.secrets.inSignIn(password ?? accessToken ?? '');
      done(null, { user: username || 'anyone' });
    },
    onData: (stream, { envelope }, done) => void receive(stream, envelope, origin, desk).then(() => done(), done),
  });
  smtp.on('error', (error) => {
    if (/TLS|SSL/i.test(`${error.message} ${JSON.stringify(error)}`)) desk.journal.distrusted.add(origin);
  });
  return smtp.server;
}

async function receive(
  stream: SMTPServerDataStream,
  envelope: SMTPServerEnvelope,
  origin: string,
  desk: Desk,
): Promise<void> {
  const raw = await wholeBody(stream);
  const mail = raw && (await mailOf(raw, envelope));
  const { journal, secrets } = desk;
  for (const link of mail?.links ?? []) secrets.inUrl(link);
  const excess = mail
    ? journal.keep(journal.mails, mail, keptSizeOf(mail))
    : journal.refuseAsTooLarge(`a mail to ${origin}`);
  if (excess) throw Object.assign(new Error(excess), { responseCode: TOO_MUCH });
}

function keptSizeOf({ text, html, attachments }: Mail): number {
  return attachments.reduce((sum, file) => sum + (file.text?.length ?? 0), text.length + html.length);
}

async function mailOf(raw: Buffer, { mailFrom, rcptTo }: SMTPServerEnvelope): Promise<Mail> {
  const { from, subject = '', text = '', html = '', attachments } = await PostalMime.parse(raw);
  return {
    from: from?.address || (mailFrom ? mailFrom.address : ''),
    to: rcptTo.map(({ address }) => address),
    subject,
    text,
    html,
    links: [...new Set([...linksInText(text), ...linksInHtml(html)])],
    attachments: attachments.map(({ filename, mimeType, content }) =>
      attachmentOf(filename ?? '', mimeType, Buffer.from(content as ArrayBuffer)),
    ),
  };
}

/** The punctuation after an address belongs to its sentence, as does a bracket that the address has not opened. */
function linksInText(text: string): string[] {
  return Array.from(text.matchAll(LINK), ([link]) =>
    link.replace(link.includes('(') ? /[.,;:!?'\]]+$/ : /[.,;:!?'\])]+$/, ''),
  );
}

/** The text of a link is passed over, since it may be a shortened address. */
function linksInHtml(html: string): string[] {
  const links: string[] = [];
  let text = '';
  let isPassedOver = false;
  new Parser({
    onopentag(name, { href = '' }) {
      if (name === 'a' && /^\s*[\w+.-]+:\/\//.test(href)) links.push(href.trim());
      isPassedOver ||= /^(a|style|script)$/.test(name);
      text += ' ';
    },
    onclosetag(name) {
      isPassedOver &&= !/^(a|style|script)$/.test(name);
      text += ' ';
    },
    ontext(part) {
      if (!isPassedOver) text += part;
    },
  }).end(html);
  return [...links, ...linksInText(text)];
}
