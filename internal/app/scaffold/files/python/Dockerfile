ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}
# A fixed hash seed gives sets the same order in every process.
ENV PYTHONHASHSEED=0 PYTHONUNBUFFERED=1
WORKDIR /contract
# A contract runs as this user, who must be able to read it whatever the umask was.
COPY --chown=65534:65534 . .
CMD ["python3", "contract.py"]
