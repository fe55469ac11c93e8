# The prediction server, on a CPU. docs/guides/deploy.md shows how to build and run it.
FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/clausewise
ENV PATH=/opt/clausewise/bin:$PATH PIP_NO_CACHE_DIR=1

# PyTorch's default build for Linux adds several GB of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt ./
RUN pip install --constraint constraints.txt --extra-index-url "$TORCH_INDEX" torch

COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN pip install --constraint constraints.txt '.[serve]'

FROM python:3.11-slim
COPY --from=build /opt/clausewise /opt/clausewise
RUN useradd --create-home --uid 1000 clausewise
# A saved model needs no download. The cache is for a user who has no home folder, as with `docker run --user`.
ENV PATH=/opt/clausewise/bin:$PATH XDG_CACHE_HOME=/tmp/cache MPLCONFIGDIR=/tmp/cache
USER 1000
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('HEAD', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["clausewise", "serve", "--host", "0.0.0.0"]
CMD ["/models/live", "--watch"]
