# Runs pinlag's collector on every Linux node, once an hour. Written by `pinlag export daemonset`.
#
#   kubectl apply -f THIS_FILE
#   kubectl logs -n pinlag-collector -l app.kubernetes.io/name=pinlag-collector --tail=-1 > collected.log
#   pinlag import inventory collected.log --name THE_INVENTORY_OF_THE_NODES
#
# On OpenShift, also: oc adm policy add-scc-to-user privileged -z pinlag-collector -n pinlag-collector
apiVersion: v1
kind: Namespace
metadata:
  name: pinlag-collector
  labels:
    # The only level that allows a hostPath volume. The pod itself is not privileged.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pinlag-collector
  namespace: pinlag-collector
automountServiceAccountToken: false
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: pinlag-collector
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pinlag-collector
  namespace: pinlag-collector
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pinlag-collector
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pinlag-collector
    spec:
      serviceAccountName: pinlag-collector
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: collector
          image: "@IMAGE@"
          command:
            - sh
            - -c
            - |
              while :; do
                rows=$(sh /pinlag/collect.sh --root /host --name "$NODE_NAME" 2>&1) && end='@END@' || end=
                printf '%s\n' "$rows" "$end"
                sleep 3600
              done
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests: { cpu: 1m, memory: 8Mi }
            limits: { memory: 256Mi }
          securityContext:
            # The host's programs tell their versions under chroot, and only root can be given that capability.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              add: [SYS_CHROOT]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            # SELinux, where it is on, keeps an ordinary container from the host's programs.
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - { name: script, mountPath: /pinlag, readOnly: true }
            - { name: host, mountPath: /host, readOnly: true, recursiveReadOnly: IfPossible }
            # A socket answers on a read-only mount too, so the runtimes' are covered, as are the kernel's controls.
            - { name: empty, mountPath: /host/run }
            - { name: empty, mountPath: /host/proc }
            - { name: empty, mountPath: /host/sys }
      volumes:
        - name: script
          configMap:
            name: pinlag-collector
        - name: host
          hostPath: { path: /, type: Directory }
        - name: empty
          emptyDir: { medium: Memory, sizeLimit: 1Mi }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pinlag-collector
  namespace: pinlag-collector
data:
  collect.sh: |
