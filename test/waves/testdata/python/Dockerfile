# As such images commonly are: no labels, no user, and the files in the root or in a folder of root's.
ARG BASE_IMAGE
FROM $BASE_IMAGE
ARG FOLDER=/
ARG LOG_FILE=
ENV LOG_FILE=$LOG_FILE
WORKDIR $FOLDER
COPY *.py ./
CMD python3 contract.py
