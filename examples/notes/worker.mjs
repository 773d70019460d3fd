// Writes a file for each export that the server has queued.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { rowsOf } from './database.mjs';

async function work() {
  for (const { id } of await rowsOf("select id from exports where state = 'queued'")) {
    console.log(`export ${id} started`);
    const notes = await rowsOf('select title from notes order by id');
    writeFileSync(`uploads/export-${id}.txt`, notes.map(({ title }) => `${title}\n`).join(''));
    await rowsOf("update exports set state = 'done' where id = $1", id);
    console.log(`export ${id} done`);
  }
}

for (;;) {
  await work().catch(console.error);
  await sleep(50);
}
