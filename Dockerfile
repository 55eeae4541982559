FROM python:3.11-slim
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[tokens]"
RUN install -d -o 10001 -g 10001 -m 700 /data
ENV CHAINTUNE_DATA_DIR=/data HOME=/data
USER 10001:10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["chaintune"]
CMD ["serve", "--host", "0.0.0.0"]
