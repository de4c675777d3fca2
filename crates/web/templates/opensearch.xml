<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ "{:.16}"|format(host) }}</ShortName>
  <Description>Open a short link on {{ host }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Url type="text/html" method="get" template="{{ base }}/-/go?q={searchTerms}"/>
</OpenSearchDescription>
