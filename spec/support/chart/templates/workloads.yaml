apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: shop
      volumes:
        - {name: scratch, emptyDir: {}}
      {{- include "shop.pod" (list .Values.image "sleep ${FOR:-86400}") | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: NodePort
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: my-db}
spec:
  replicas: 1
  serviceName: my-db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {{- include "shop.pod" (list .Values.image "sleep 86400") | nindent 6 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: toolbox}
spec: {{- include "shop.pod" (list .Values.image "sleep 86400") | nindent 2 }}
