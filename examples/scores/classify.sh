#!/usr/bin/env bash
# Routes each line of notes.tsv by its words, and prints the topic that it should get beside the one that it gets.
while IFS=$'\t' read -r id expected text; do
  case ${text,,} in
    *invoice* | *refund* | *paid*) got=billing ;;
    *crash* | *error* | *broken*) got=bug ;;
    *) got=other ;;
  esac
  printf '{"id":"%s","expected":"%s","got":"%s"}\n' "$id" "$expected" "$got"
done <"${0%/*}/notes.tsv"
