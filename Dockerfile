FROM python:3.11-slim-bookworm AS build

WORKDIR /src
COPY . .
RUN python -m venv /opt/minutebook && /opt/minutebook/bin/pip install --no-cache-dir -c constraints.txt .


FROM python:3.11-slim-bookworm

# As process 1, tini passes signals on and collects the orphans that a crash of a worker or of Postgres leaves.
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home minutebook \
    && install -d -o minutebook -g minutebook /data /opt/models
COPY --from=build /opt/minutebook /opt/minutebook

USER 10001
ARG PROFILE=default
ENV PATH=/opt/minutebook/bin:$PATH \
    HF_HOME=/opt/models \
    MINUTEBOOK_PROFILE=$PROFILE \
    MINUTEBOOK_HOST=0.0.0.0 \
    MINUTEBOOK_PORT=8000 \
    MINUTEBOOK_DATA_DIR=/data
RUN minutebook download

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['MINUTEBOOK_PORT'])); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "minutebook"]
CMD ["serve"]
