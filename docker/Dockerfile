# Build from the repository's root: docker build -f docker/Dockerfile -t harkback .
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/harkback/bin:$PATH \
    HF_HOME=/opt/models

FROM base AS build
# Optional dependencies, in brackets as pip takes them.
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml README.md ./
COPY client client
COPY graph graph
COPY server server
# `harkback models` only warns when spaCy's model cannot be had. The import makes that fail the build.
RUN python -m venv /opt/harkback \
    && pip install --no-cache-dir ".${EXTRAS}" \
    && harkback models \
    && python -c "import en_core_web_sm" \
    && pip uninstall --yes pip

FROM base
RUN useradd --uid 10001 --user-group --create-home --shell /usr/sbin/nologin harkback \
    && install -d -o harkback -g harkback -m 700 /data
COPY --from=build /opt/harkback /opt/harkback
COPY --from=build --chown=10001:10001 /opt/models /opt/models
ENV HARKBACK_DATA=/data \
    HARKBACK_LISTEN=0.0.0.0:7411 \
    HARKBACK_SERVER=127.0.0.1:7411
USER 10001:10001
VOLUME /data
EXPOSE 7411
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["harkback", "health"]
ENTRYPOINT ["harkback"]
CMD ["serve"]
