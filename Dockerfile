# One image serves as the web server and as every worker. For the GPU worker, build with TORCH_INDEX set to an index
# of CUDA builds; docker-compose.yml does.
FROM python:3.12-slim-bookworm AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/oddframe/bin:$PATH
RUN python -m venv /opt/oddframe \
    && /opt/oddframe/bin/pip install --index-url "$TORCH_INDEX" "torch==2.13.*"
COPY . /source
RUN pip install /source

FROM python:3.12-slim-bookworm
RUN useradd --uid 10001 --create-home oddframe \
    && install --directory --owner oddframe --mode 700 /data /weights
COPY --from=build /opt/oddframe /opt/oddframe
ENV PATH=/opt/oddframe/bin:$PATH ODDFRAME_DATA=/data ODDFRAME_WEIGHTS=/weights PYTHONUNBUFFERED=1 MALLOC_ARENA_MAX=2
USER 10001
WORKDIR /data
VOLUME /weights
EXPOSE 8000
ENTRYPOINT ["oddframe"]
CMD ["serve", "--host", "0.0.0.0"]
