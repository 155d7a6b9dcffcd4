# For Grafana's provisioning/datasources folder. Grafana fills in both variables from its own environment.
apiVersion: 1
datasources:
  - name: nptot
    type: yesoreyeram-infinity-datasource
    access: proxy
    url: ${NPTOT_URL}
    jsonData:
      auth_method: bearerToken
      allowedHosts:
        - ${NPTOT_URL}
    secureJsonData:
      bearerToken: ${NPTOT_API_KEY}
