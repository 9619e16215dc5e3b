# The keys that the operator accepts in its ConfigMap. The chart's notes warn of any other.
effective:
  - certManagerCACertDuration
  - certManagerCertDuration
  - clusterDomain
  - defaultHostname
  - defaultIssuer
  - distrustedRoots
  - holdRotation
  - maxConcurrentRollouts
  - maxFailedRollouts
  - minRolloutInterval
  - monitoringNamespaces
  - operatorLogLevel
  - passOver
  - publicRoots
  - reconcileIntervalFailureMaximum
  - reconcileIntervalMinimum
  - serviceIssuer
  - serviceIssuerRoots
  - shortDnsNames
  - showReconcileInterval
  - trustBundleDelay
  - useClusterIssuer
# The Go operator's, which have no effect here.
tolerated:
  - reconcileIntervalIncreasePercentage
  - reconcileIntervalSuccessMaximum
  - serviceBinding.groupVersionKinds
