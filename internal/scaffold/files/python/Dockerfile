ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}
# A fixed hash seed gives sets the same order in every process.
ENV PYTHONHASHSEED=0 PYTHONUNBUFFERED=1
WORKDIR /contract
COPY . .
CMD ["python3", "contract.py"]
