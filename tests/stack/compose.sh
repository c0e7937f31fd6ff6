#!/bin/sh
# Runs the end-to-end tests against a Compose stack of their own, and removes it. Ports 8000 and 9092 must be free.
set -eu

compose() { docker compose --project-name liverank-test --profile feed "$@"; }

finish() {
  [ $? -eq 0 ] || compose logs --no-color --tail 200 || true
  compose --profile tests down --volumes --remove-orphans
}
trap finish EXIT
trap 'exit 130' HUP INT TERM

# One image first, so that the others find its layers in the cache.
compose build api
compose --profile tests build
compose up --detach --wait --wait-timeout 300
# The feed's test comes first, since it needs the graph to be new.
compose run --rm -T tests pytest tests/stack/compose_feed.py
compose run --rm -T tests
"${PYTHON:-python3}" tests/stack/published_ports.py
