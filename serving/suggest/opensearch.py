"""The OpenSearch description document, by which a browser offers suggestions in its address bar."""

from xml.etree.ElementTree import Element, SubElement, tostring

from liverank.typeahead.keys import Kind
from serving.suggest.replies import OPENSEARCH_MEDIA_TYPE

DESCRIPTION_MEDIA_TYPE = "application/opensearchdescription+xml"


def description(base_url: str, kind: Kind, results: str | None) -> bytes:
    """`results` is where the browser goes when a search is made. Without it, that is the list of suggestions."""
    suggest = f"{base_url.rstrip('/')}/v1/suggest?q={{searchTerms}}&kind={kind}"
    root = Element("OpenSearchDescription", xmlns="http://a9.com/-/spec/opensearch/1.1/")
    SubElement(root, "ShortName").text = f"liverank {kind}"
    SubElement(root, "Description").text = f"Suggests {kind} as you type"
    SubElement(root, "InputEncoding").text = "UTF-8"
    SubElement(root, "Url", type="text/html", method="get", template=results or suggest)
    SubElement(root, "Url", type=OPENSEARCH_MEDIA_TYPE, method="get", template=suggest + "&format=opensearch")
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document
