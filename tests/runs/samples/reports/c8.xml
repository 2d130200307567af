<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "http://cobertura.sourceforge.net/xml/coverage-04.dtd">
<coverage lines-valid="46" lines-covered="34" line-rate="0.7391" branches-valid="9" branches-covered="8" branch-rate="0.8887999999999999" timestamp="1798220026164" complexity="0" version="0.1">
  <sources>
    <source>/srv/ci/project</source>
  </sources>
  <packages>
    <package name="project" line-rate="1" branch-rate="1">
      <classes>
        <class name="main.js" filename="main.js" line-rate="1" branch-rate="1">
          <methods>
          </methods>
          <lines>
            <line number="1" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="2" hits="1" branch="false"/>
            <line number="3" hits="1" branch="false"/>
            <line number="4" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
    <package name="project.lib" line-rate="0.7142000000000001" branch-rate="0.875">
      <classes>
        <class name="cart.js" filename="lib/cart.js" line-rate="0.7142000000000001" branch-rate="0.875">
          <methods>
            <method name="Cart" hits="1" signature="()V">
              <lines>
                <line number="3" hits="1"/>
              </lines>
            </method>
            <method name="total" hits="1" signature="()V">
              <lines>
                <line number="7" hits="1"/>
              </lines>
            </method>
            <method name="discount" hits="0" signature="()V">
              <lines>
                <line number="14" hits="0"/>
              </lines>
            </method>
            <method name="get size" hits="0" signature="()V">
              <lines>
                <line number="18" hits="0"/>
              </lines>
            </method>
            <method name="refund" hits="0" signature="()V">
              <lines>
                <line number="23" hits="0"/>
              </lines>
            </method>
            <method name="double" hits="1" signature="()V">
              <lines>
                <line number="27" hits="1"/>
              </lines>
            </method>
            <method name="triple" hits="0" signature="()V">
              <lines>
                <line number="28" hits="0"/>
              </lines>
            </method>
            <method name="halve" hits="1" signature="()V">
              <lines>
                <line number="29" hits="1"/>
              </lines>
            </method>
            <method name="negate" hits="0" signature="()V">
              <lines>
                <line number="31" hits="0"/>
              </lines>
            </method>
            <method name="exports.describe" hits="0" signature="()V">
              <lines>
                <line number="34" hits="0"/>
              </lines>
            </method>
            <method name="reset" hits="1" signature="()V">
              <lines>
                <line number="40" hits="1"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="1" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="2" hits="1" branch="false"/>
            <line number="3" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="4" hits="1" branch="false"/>
            <line number="5" hits="1" branch="false"/>
            <line number="6" hits="1" branch="false"/>
            <line number="7" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="8" hits="1" branch="true" condition-coverage="0% (0/1)"/>
            <line number="9" hits="0" branch="false"/>
            <line number="10" hits="0" branch="false"/>
            <line number="11" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="12" hits="1" branch="false"/>
            <line number="13" hits="1" branch="false"/>
            <line number="14" hits="1" branch="false"/>
            <line number="15" hits="0" branch="false"/>
            <line number="16" hits="0" branch="false"/>
            <line number="17" hits="1" branch="false"/>
            <line number="18" hits="1" branch="false"/>
            <line number="19" hits="0" branch="false"/>
            <line number="20" hits="0" branch="false"/>
            <line number="21" hits="1" branch="false"/>
            <line number="22" hits="1" branch="false"/>
            <line number="23" hits="0" branch="false"/>
            <line number="24" hits="0" branch="false"/>
            <line number="25" hits="0" branch="false"/>
            <line number="26" hits="1" branch="false"/>
            <line number="27" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="28" hits="1" branch="false"/>
            <line number="29" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="30" hits="1" branch="false"/>
            <line number="31" hits="1" branch="false"/>
            <line number="32" hits="1" branch="false"/>
            <line number="33" hits="1" branch="false"/>
            <line number="34" hits="1" branch="false"/>
            <line number="35" hits="0" branch="false"/>
            <line number="36" hits="0" branch="false"/>
            <line number="37" hits="0" branch="false"/>
            <line number="38" hits="1" branch="false"/>
            <line number="39" hits="1" branch="false"/>
            <line number="40" hits="1" branch="true" condition-coverage="100% (1/1)"/>
            <line number="41" hits="1" branch="false"/>
            <line number="42" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
  </packages>
</coverage>
