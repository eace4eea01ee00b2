# shellcheck shell=bash
# A volume provisioner: a folder per claim, on the node that the scheduler chose. Like a new disk, a
# volume belongs to root and holds lost+found. Growing one changes only the recorded size, and fails
# from 100Gi, in the words of the CSI resizer.

PROVISIONER=spec.neap.dev/folder

create_storage_class() {
  kubectl apply --server-side -f - <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: { storageclass.kubernetes.io/is-default-class: "true" }
provisioner: $PROVISIONER
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
END
}

# create_volume NAMESPACE CLAIM UID CLASS SIZE MODES NODE
create_volume() {
  local folder=$NEAP_CLUSTER/volumes/pvc-$3
  mkdir -p "$folder/lost+found"
  kubectl apply --server-side -f - <<END
apiVersion: v1
kind: PersistentVolume
metadata:
  name: pvc-$3
  annotations: { pv.kubernetes.io/provisioned-by: $PROVISIONER }
spec:
  claimRef: { apiVersion: v1, kind: PersistentVolumeClaim, namespace: "$1", name: "$2", uid: "$3" }
  storageClassName: "$4"
  capacity: { storage: "$5" }
  accessModes: $6
  persistentVolumeReclaimPolicy: Delete
  local: { path: "$folder" }
  nodeAffinity:
    required:
      nodeSelectorTerms: [{ matchExpressions: [{ key: kubernetes.io/hostname, operator: In, values: [$7] }] }]
END
}

# grow_volume NAMESPACE CLAIM VOLUME SIZE
grow_volume() {
  local size="{storage: $4}" outcome
  if [[ $4 =~ ^[0-9]{3,}Gi$ ]]; then
    outcome="allocatedResourceStatuses: {storage: ControllerResizeInfeasible}"
  else
    outcome="capacity: $size, allocatedResourceStatuses: null"
    kubectl patch pv "$3" --type merge -p "spec: {capacity: $size}"
  fi
  kubectl -n "$1" patch pvc "$2" --subresource status --type merge -p "status: {allocatedResources: $size, $outcome}"
}

# watch_fields KIND JSONPATH...: prints the fields, joined by "|", on every change, for ever.
watch_fields() {
  local template
  printf -v template '{%s}|' "${@:2}"
  while :; do
    kubectl get "$1" --all-namespaces --watch -o "jsonpath=$template{'\n'}" || true
    sleep 1
  done
}

serve_claims() {
  local namespace name uid class size modes node provisioner volume capacity deleted
  watch_fields pvc .metadata.namespace .metadata.name .metadata.uid .spec.storageClassName \
    .spec.resources.requests.storage .spec.accessModes '.metadata.annotations.volume\.kubernetes\.io/selected-node' \
    '.metadata.annotations.volume\.kubernetes\.io/storage-provisioner' .spec.volumeName .status.capacity.storage \
    .metadata.deletionTimestamp |
    while IFS='|' read -r namespace name uid class size modes node provisioner volume capacity deleted _; do
      [[ $provisioner == "$PROVISIONER" && -n $node && -z $deleted ]] || continue
      if [[ -z $volume ]]; then
        create_volume "$namespace" "$name" "$uid" "$class" "$size" "$modes" "$node" || true
      elif [[ -n $capacity && $capacity != "$size" ]]; then
        grow_volume "$namespace" "$name" "$volume" "$size" || true
      fi
    done
}

reclaim_volumes() {
  local name phase policy deleted
  watch_fields pv .metadata.name .status.phase .spec.persistentVolumeReclaimPolicy .metadata.deletionTimestamp |
    while IFS='|' read -r name phase policy deleted _; do
      [[ $phase == Released && $policy == Delete && -z $deleted && -d $NEAP_CLUSTER/volumes/$name ]] || continue
      rm -rf "${NEAP_CLUSTER:?}/volumes/$name" || true
      kubectl delete pv "$name" --wait=false --ignore-not-found || true
    done
}
