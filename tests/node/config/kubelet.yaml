apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
clusterDNS: ["@NODE_IP@"]
clusterDomain: cluster.local
tlsCertFile: "@DIR@/pki/node.crt"
tlsPrivateKeyFile: "@DIR@/pki/node.key"
authentication:
  x509:
    clientCAFile: "@DIR@/pki/ca.crt"

# Take the machine as it is.
protectKernelDefaults: true
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: "@DIR@/flex"

# There is no registry to get an image back from, and a full disk is not this node's to clear.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi

# How soon a changed ConfigMap or Secret shows in a pod. REAL_PODS_VOLUME_DELAY must stay well above it.
syncFrequency: 3s
