// Headings are found line by line, code fences or not, as the wiki system that writes the anchors does.

const HEADING = /(?<=^|\n)#+[ \t]([^\n]*)\n?/g;

/** A wiki's sections by anchor. Each runs from its heading to the next of any depth. */
export class Sections {
  private readonly byAnchor = new Map<string, string>();

  constructor(content: string) {
    const headings = [...content.matchAll(HEADING)];
    const uses = new Map<string, number>();
    for (const [index, heading] of headings.entries()) {
      const slug = slugOf(heading[1] ?? '');
      if (!slug) continue;
      const earlier = uses.get(slug) ?? 0;
      uses.set(slug, earlier + 1);
      const anchor = earlier === 0 ? slug : `${slug}-${earlier}`;
      if (!this.byAnchor.has(anchor))
        this.byAnchor.set(anchor, content.slice(heading.index + heading[0].length, headings[index + 1]?.index));
    }
  }

  find(anchor: string): string | undefined {
    return this.byAnchor.get(anchor) ?? this.byAnchor.get(anchor.replace(/-\d+$/, ''));
  }
}

function slugOf(heading: string): string {
  return (heading.toLowerCase().match(/[a-z0-9]+/g) ?? []).join('-');
}
