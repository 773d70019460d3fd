// Writes a file for each export that the server has queued, and then calls the export's webhook.
import { writeFileSync } from 'node:fs';
import { rowsOf } from './database.mjs';
import { dequeue } from './queue.mjs';

for (;;) {
  const id = await dequeue();
  console.log(`export ${id} started`);
  try {
    const notes = await rowsOf('select title from notes order by id');
    writeFileSync(`uploads/export-${id}.txt`, notes.map(({ title }) => `${title}\n`).join(''));
    const [{ webhook }] = await rowsOf("update exports set state = 'done' where id = $1 returning webhook", id);
    if (webhook) await fetch(webhook, { method: 'POST', body: JSON.stringify({ id: Number(id), state: 'done' }) });
    console.log(`export ${id} done`);
  } catch (error) {
    console.error(error);
  }
}
