FROM python:3.11-slim AS app
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/home/liverank/.cache/numba
RUN useradd --create-home --uid 10001 liverank
WORKDIR /src

# The dependencies have a layer of their own, so that a change to the source does not fetch them again.
COPY pyproject.toml ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    > requirements.txt && pip install -r requirements.txt

COPY README.md LICENSE ./
COPY liverank liverank
COPY liverank_cli liverank_cli
COPY stream stream
COPY batch batch
COPY serving serving
RUN pip install --no-deps .

USER liverank
WORKDIR /home/liverank
# Otherwise every new container would compile the kernels before its first event.
RUN liverank compile
# A new volume takes its owner from the folder that it is mounted on.
RUN mkdir archive
CMD ["liverank", "--help"]

FROM app AS tests
USER root
RUN pip install "/src[test]"
USER liverank
COPY --chown=liverank pyproject.toml ./
COPY --chown=liverank tests tests
CMD ["pytest", "tests/end_to_end"]

# A build that names no target gets the last stage.
FROM app
