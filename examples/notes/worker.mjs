// Writes a file for each export that the server has queued.
import { writeFileSync } from 'node:fs';
import { rowsOf } from './database.mjs';
import { dequeue } from './queue.mjs';

for (;;) {
  const id = await dequeue();
  console.log(`export ${id} started`);
  try {
    const notes = await rowsOf('select title from notes order by id');
    writeFileSync(`uploads/export-${id}.txt`, notes.map(({ title }) => `${title}\n`).join(''));
    await rowsOf("update exports set state = 'done' where id = $1", id);
    console.log(`export ${id} done`);
  } catch (error) {
    console.error(error);
  }
}
