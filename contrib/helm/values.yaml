# Values for Apache Pinot's Helm chart: helm upgrade pinot CHART -f YOURS.yaml -f values.yaml
#
# Each server pod gets two unprivileged sidecars. One keeps the tree fresh in /stats/tables, and
# the other serves its .prom files on port 9100. Set `image` to your build of the Containerfile.
#
# The chart has no key for further containers, so these are init containers that keep running,
# which takes Kubernetes 1.29 or later. Helm replaces lists, so merge these into any of your own.
server:
  podSecurityContext:
    # Lets the sidecar write its ledger. Kubernetes gives this group the volume's files, once.
    fsGroup: 65534
    fsGroupChangePolicy: OnRootMismatch

  persistence:
    extraVolumes:
      - name: segstat
        emptyDir: {}

  initContainers:
    - name: segstat
      image: segstat:0.1.0
      restartPolicy: Always
      # The loop waits for a new server to make its data directory. It also keeps the container
      # from ever exiting, which would make the pod, and so Pinot, unready.
      command:
        - /bin/sh
        - -c
        - |
          trap 'kill "$!"; wait; exit 0' TERM
          while true; do
            segstat export --watch --no-segments --state=/ledger --to /stats /var/pinot/server/data/index &
            wait "$!"
            sleep 5 &
            wait "$!"
          done
      securityContext: &unprivileged
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
        seccompProfile:
          type: RuntimeDefault
      resources:
        requests:
          cpu: 10m
          memory: 128Mi
      volumeMounts:
        # Mount this, and any tier's volume, where Pinot has it, so that .tier paths hold.
        - name: data
          mountPath: /var/pinot/server/data
          readOnly: true
        - name: data
          subPath: segstat-ledger
          mountPath: /ledger
        - name: segstat
          mountPath: /stats

    - name: segstat-metrics
      image: prom/node-exporter:v1.8.2
      restartPolicy: Always
      args:
        - --web.listen-address=:9100
        - --web.disable-exporter-metrics
        - --collector.disable-defaults
        - --collector.textfile
        - --collector.textfile.directory=/stats/tables
      ports:
        - name: segstat-metrics
          containerPort: 9100
      securityContext: *unprivileged
      resources:
        requests:
          cpu: 10m
          memory: 32Mi
      volumeMounts:
        - name: segstat
          mountPath: /stats
          readOnly: true
