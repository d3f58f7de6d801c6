apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - pool-claim.yaml
images:
  # Point newName at the registry that you pushed the image to.
  - name: labelsieve
    newName: labelsieve
    newTag: 0.2.0
configMapGenerator:
  - name: labelsieve
    files: [labelsieve.yaml]
    options:
      # The name stays, so running pods see a new rule without a restart.
      disableNameSuffixHash: true
